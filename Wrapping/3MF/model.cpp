#include "3MF/model.h"

#include "guard.hpp"

#ifdef TGW_HAS_LIB3MF

#include <Model/COM/NMR_DLLInterfaces.h>

#include <fstream>
#include <memory>
#include <stdexcept>

using namespace NMR;

namespace
{
using Handle = std::unique_ptr<PLib3MFBase, decltype(&lib3mf_release)>;

void check(LIB3MFRESULT result, PLib3MFBase *from)
{
    DWORD code;
    LPCSTR message = nullptr;
    if (result == LIB3MF_OK)
        return;
    if (from)
        lib3mf_getlasterror(from, &code, &message);
    throw std::runtime_error(message ? message : "lib3mf failed");
}

// Calls a function whose last argument receives its result.
template <class Result, class Function, class... Arguments>
Result get(Function function, const Handle &from, Arguments... arguments)
{
    Result result{};
    check(function(from.get(), arguments..., &result), from.get());
    return result;
}

template <class Function, class... Arguments>
Handle open(Function function, const Handle &from, Arguments... arguments)
{
    return {get<PLib3MFBase *>(function, from, arguments...), lib3mf_release};
}

Handle new_model()
{
    PLib3MFModel *model;
    check(lib3mf_createmodel(&model), nullptr);
    return {model, lib3mf_release};
}

} // namespace

tg_status tgw_3mf_write(const char *path, const tg_mesh *mesh)
{
    auto write = [&] {
        Handle model = new_model(), object = open(lib3mf_model_addmeshobject, model);
        check(lib3mf_meshobject_setgeometry(
                  object.get(), reinterpret_cast<MODELMESHVERTEX *>(mesh->vertices),
                  mesh->vertex_count, reinterpret_cast<MODELMESHTRIANGLE *>(mesh->triangles),
                  mesh->triangle_count),
              object.get());
        Handle item = open(lib3mf_model_addbuilditem, model, object.get(), nullptr);
        Handle writer = open(lib3mf_model_querywriter, model, "3mf");
        // lib3mf aborts if a write fails, so it never hears of one.
        std::ofstream file(path, std::ios::binary);
        auto put = [](BYTE *bytes, DWORD count, void *to) -> int {
            static_cast<std::ofstream *>(to)->write(reinterpret_cast<char *>(bytes), count);
            return 0;
        };
        auto seek = [](UINT64 position, void *in) -> int {
            static_cast<std::ofstream *>(in)->seekp(position);
            return 0;
        };
        check(lib3mf_writer_writetocallback(writer.get(), reinterpret_cast<void *>(+put),
                                            reinterpret_cast<void *>(+seek), &file),
              writer.get());
        if (!file.flush())
            throw std::runtime_error("cannot be written; choose a writable place with room");
    };
    return tgw::guard(write, TG_ERROR_OUTPUT);
}

#else

tg_status tgw_3mf_write(const char *, const tg_mesh *)
{
    tgw_caller.set_error("this build has no lib3mf; write STL, or build with lib3mf");
    return TG_ERROR_ARGUMENT;
}

#endif
