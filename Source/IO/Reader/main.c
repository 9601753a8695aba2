/* The reader program, which is installed beside the modules. Only the library starts it.
 * This folder is no part of the library, which so starts without libtiff and its codecs. */
#include "IO/isolate.h"

int main(void)
{
    static tg__isolated_task *const TASKS[] = {[TG__READ_DICOM_HEADER] = tg__send_dicom_header,
                                               [TG__READ_DICOM_FRAME] = tg__send_dicom_frame,
                                               [TG__READ_IMAGE_HEADER] = tg__send_image_header,
                                               [TG__READ_IMAGE_SLICES] = tg__send_image_slices,
                                               [TG__READ_VTK_MESH] = tg__send_vtk_mesh,
                                               [TG__READ_ITK_MESH] = tg__send_itk_mesh,
                                               [TG__READ_CONTOURS] = tg__send_contours,
                                               [TG__READ_STEP] = tg__send_step};
    tg__serve(TASKS);
}
