#include "OCCT/step.h"

#include "guard.hpp"

#include <BRepAdaptor_Surface.hxx>
#include <BRepBndLib.hxx>
#include <BRepGProp.hxx>
#include <BRepMesh_IncrementalMesh.hxx>
#include <BRep_Builder.hxx>
#include <BRep_Tool.hxx>
#include <Bnd_Box.hxx>
#include <GProp_GProps.hxx>
#include <Interface_Check.hxx>
#include <Poly_Triangulation.hxx>
#include <STEPControl_Reader.hxx>
#include <StepData_StepModel.hxx>
#include <TopExp_Explorer.hxx>
#include <TopoDS.hxx>
#include <TopoDS_Compound.hxx>

#include <vector>

namespace
{
TopoDS_Shape read_shape(const char *path)
{
    STEPControl_Reader reader;
    if (reader.ReadFile(path) != IFSelect_RetDone || reader.StepModel()->GlobalCheck()->HasFailed())
        throw std::runtime_error("it is not whole STEP text");
    reader.TransferRoots();
    TopoDS_Shape all = reader.OneShape();
    if (all.IsNull() || !TopExp_Explorer(all, TopAbs_FACE).More())
        throw std::runtime_error("it holds no faces");
    TopExp_Explorer solid(all, TopAbs_SOLID);
    if (!solid.More())
        return all;
    TopoDS_Compound solids;
    BRep_Builder builder;
    for (builder.MakeCompound(solids); solid.More(); solid.Next())
        builder.Add(solids, solid.Current());
    return solids;
}

tgw_face placed(tgw_surface surface, const gp_Ax3 &frame, double radius = 0, double half_angle = 0)
{
    const gp_Pnt &at = frame.Location();
    const gp_Dir &to = frame.Direction();
    return {surface, {at.X(), at.Y(), at.Z()}, {to.X(), to.Y(), to.Z()}, radius, half_angle};
}

tgw_face surface_of(const TopoDS_Face &face)
{
    BRepAdaptor_Surface s(face, false);
    switch (s.GetType()) {
    case GeomAbs_Plane:
        return placed(TGW_PLANE, s.Plane().Position());
    case GeomAbs_Cylinder:
        return placed(TGW_CYLINDER, s.Cylinder().Position(), s.Cylinder().Radius());
    case GeomAbs_Cone:
        return placed(TGW_CONE, s.Cone().Position(), s.Cone().RefRadius(), s.Cone().SemiAngle());
    case GeomAbs_Sphere:
        return placed(TGW_SPHERE, s.Sphere().Position(), s.Sphere().Radius());
    default:
        return placed(s.GetType() == GeomAbs_Torus ? TGW_TORUS : TGW_FREE_FORM, gp_Ax3());
    }
}

// The default triangulation, which is the better tried, takes minutes over such a face.
bool has_perforated_face(const TopoDS_Shape &shape)
{
    const int most_wires = 100;
    for (TopExp_Explorer face(shape, TopAbs_FACE); face.More(); face.Next())
        if (face.Current().NbChildren() > most_wires)
            return true;
    return false;
}

void hand_over(const TopoDS_Face &face, double deflection, tgw_face_taker take)
{
    TopLoc_Location place;
    Handle(Poly_Triangulation) made = BRep_Tool::Triangulation(face, place);
    if (made.IsNull()) {
        GProp_GProps measures;
        BRepGProp::SurfaceProperties(face, measures);
        if (std::abs(measures.Mass()) > 100 * deflection * deflection)
            throw std::runtime_error("one of its faces cannot be meshed");
        return;
    }
    std::vector<double> vertices;
    std::vector<uint32_t> triangles;
    for (int i = 1; i <= made->NbNodes(); i++) {
        gp_Pnt at = made->Node(i).Transformed(place);
        vertices.insert(vertices.end(), {at.X(), at.Y(), at.Z()});
    }
    bool reversed = (face.Orientation() == TopAbs_REVERSED) != place.Transformation().IsNegative();
    for (int i = 1; i <= made->NbTriangles(); i++) {
        const Poly_Triangle &t = made->Triangle(i);
        triangles.insert(triangles.end(), {uint32_t(t(1) - 1), uint32_t(t(2 + reversed) - 1),
                                           uint32_t(t(3 - reversed) - 1)});
    }
    tgw_face surface = surface_of(face);
    take(&surface, vertices.data(), vertices.size() / 3, triangles.data(), triangles.size() / 3);
}
} // namespace

tg_status tgw_step_read(const char *path, double deflection, double angle, tgw_face_taker take)
{
    return tgw::guard([&] {
        try {
            TopoDS_Shape shape = read_shape(path);
            Bnd_Box box;
            BRepBndLib::Add(shape, box, false);
            double deflection_mm = deflection * std::sqrt(box.SquareExtent());
            IMeshTools_Parameters parameters;
            parameters.Deflection = deflection_mm;
            parameters.Angle = angle;
            if (has_perforated_face(shape))
                parameters.MeshAlgo = IMeshTools_MeshAlgoType_Delabella;
            BRepMesh_IncrementalMesh mesher(shape, parameters);
            for (TopExp_Explorer face(shape, TopAbs_FACE); face.More(); face.Next())
                hand_over(TopoDS::Face(face.Current()), deflection_mm, take);
        } catch (const Standard_Failure &failure) {
            throw std::runtime_error(failure.GetMessageString());
        }
    });
}
