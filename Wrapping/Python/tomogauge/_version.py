"""The release of the library that this package is written for. The build checks it."""

VERSION = "0.2.0"
