#include "3MF/archive.h"

#include "guard.hpp"

#include <zip.h>

#include <memory>
#include <vector>

tg_status tgw_zip_read(const char *path, const char *name,
                       bool (*take)(const char *bytes, size_t size, void *payload), void *payload)
{
    return tgw::guard([&] {
        const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
            zip_open(path, ZIP_RDONLY, nullptr), zip_discard);
        if (!archive)
            throw std::runtime_error("it is no ZIP archive");
        zip_int64_t index = zip_name_locate(archive.get(), name, ZIP_FL_NOCASE);
        if (index < 0)
            return;
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
            zip_fopen_index(archive.get(), index, 0), zip_fclose);
        std::vector<char> block(1 << 16);
        for (zip_int64_t size = 1; size > 0;) {
            size = member ? zip_fread(member.get(), block.data(), block.size()) : -1;
            if (size < 0)
                throw std::runtime_error("it cannot be unpacked");
            if (!take(block.data(), size, payload))
                return;
        }
    });
}
