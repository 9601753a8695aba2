#include "3MF/model.h"

#include "guard.hpp"

#ifdef TGW_HAS_LIB3MF

#include <Model/COM/NMR_DLLInterfaces.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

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

tg_transform moved_by(const tg_transform &outer, const MODELTRANSFORM &inner)
{
    tg_transform both = outer;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++) {
            both.m[row][column] = column == 3 ? outer.m[row][3] : 0;
            for (int k = 0; k < 3; k++)
                both.m[row][column] += outer.m[row][k] * inner.m_fFields[k][column];
        }
    return both;
}

void visit(const Handle &object, const tg_transform &place, double unit_mm, tgw_3mf_taker take)
{
    if (get<BOOL>(lib3mf_object_iscomponentsobject, object)) {
        for (DWORD i = 0; i < get<DWORD>(lib3mf_componentsobject_getcomponentcount, object); i++) {
            Handle part = open(lib3mf_componentsobject_getcomponent, object, i);
            visit(open(lib3mf_component_getobjectresource, part),
                  moved_by(place, get<MODELTRANSFORM>(lib3mf_component_gettransform, part)),
                  unit_mm, take);
        }
        return;
    }
    auto type = get<DWORD>(lib3mf_object_gettype, object);
    if (type == MODELOBJECTTYPE_SUPPORT || type == MODELOBJECTTYPE_SOLIDSUPPORT)
        return;
    std::vector<MODELMESHVERTEX> vertices(get<DWORD>(lib3mf_meshobject_getvertexcount, object));
    std::vector<MODELMESHTRIANGLE> triangles(
        get<DWORD>(lib3mf_meshobject_gettrianglecount, object));
    if (triangles.empty())
        return;
    get<DWORD>(lib3mf_meshobject_getvertices, object, vertices.data(), vertices.size());
    get<DWORD>(lib3mf_meshobject_gettriangleindices, object, triangles.data(), triangles.size());
    tg_mesh mesh = {vertices.size(), triangles.size(),
                    reinterpret_cast<float(*)[3]>(vertices.data()),
                    reinterpret_cast<uint32_t(*)[3]>(triangles.data())};
    take(&mesh, &place, unit_mm);
}
} // namespace

tg_status tgw_3mf_read(const void *bytes, size_t size, tgw_3mf_taker take)
{
    // In the order of eModelUnit.
    static const std::array<double, 6> UNITS_MM = {1e-3, 1, 10, 25.4, 304.8, 1000};
    return tgw::guard([&] {
        Handle model = new_model(), reader = open(lib3mf_model_queryreader, model, "3mf");
        check(lib3mf_reader_readfrombuffer(reader.get(),
                                           static_cast<BYTE *>(const_cast<void *>(bytes)), size),
              reader.get());
        double unit_mm = UNITS_MM.at(get<DWORD>(lib3mf_model_getunit, model));
        Handle items = open(lib3mf_model_getbuilditems, model);
        while (get<BOOL>(lib3mf_builditemiterator_movenext, items)) {
            Handle item = open(lib3mf_builditemiterator_getcurrent, items);
            auto place = get<MODELTRANSFORM>(lib3mf_builditem_getobjecttransform, item);
            visit(open(lib3mf_builditem_getobjectresource, item),
                  moved_by({{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}}, place),
                  unit_mm, take);
        }
    });
}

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
        check(lib3mf_writer_writetofileutf8(writer.get(), path), writer.get());
    };
    return tgw::guard(write, TG_ERROR_OUTPUT);
}

#else

tg_status tgw_3mf_read(const void *, size_t, tgw_3mf_taker)
{
    tgw_caller.set_error("this build has no lib3mf; use STL, or build with lib3mf");
    return TG_ERROR_ARGUMENT;
}

tg_status tgw_3mf_write(const char *, const tg_mesh *)
{
    return tgw_3mf_read(nullptr, 0, nullptr);
}

#endif
