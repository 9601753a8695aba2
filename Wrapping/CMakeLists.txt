# Only the components in use are linked: each one costs start-up time.
set(CMAKE_MESSAGE_LOG_LEVEL NOTICE) # GDCM lists every optional tool that is not installed
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GDCM REQUIRED)
find_package(ITK 5.2 REQUIRED COMPONENTS
  ITKCommon
  ITKIOBMP
  ITKIOMeta
  ITKIONIFTI
  ITKIONRRD
  ITKIOPNG
  ITKIOTIFF
  ITKRegionGrowing
  ITKSmoothing
  ITKThresholding
)
find_path(NIFTI_INCLUDE_DIR nifti1.h HINTS ${ITK_INCLUDE_DIRS} PATH_SUFFIXES nifti REQUIRED)
find_package(VTK 9.1 REQUIRED COMPONENTS
  CommonCore
  CommonDataModel
  CommonExecutionModel
  CommonTransforms
  FiltersCore
  FiltersSources
  IOLegacy
  IOPLY
  IOXML
)

file(GLOB_RECURSE shims CONFIGURE_DEPENDS *.cpp)
add_library(tomogauge_wrapping OBJECT ${shims})
target_include_directories(tomogauge_wrapping
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
  PRIVATE ${PROJECT_SOURCE_DIR}/Source ${PROJECT_SOURCE_DIR}/Source/include)
target_include_directories(tomogauge_wrapping SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(tomogauge_wrapping
  PRIVATE ${ITK_LIBRARIES} ${VTK_LIBRARIES} gdcmMSFF Eigen3::Eigen PkgConfig::GLIB)
