"""The findings' voxels, coloured by their type of curve. It is worked out afresh, so it is not saved."""

import numpy as np
import slicer

from breastcad.findings import LabelMap
from breastcad.image import Image
from breastcad.mri.kinetics import CURVE_COLOURS
from breastcad_slicer.scene import Scene
from breastcad_slicer.scene.geometry import RAS_TO_LPS, to_matrix
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes


class KineticsMap:
    def __init__(self, scene: Scene) -> None:
        self.colours = add_unsaved_node(scene, "vtkMRMLColorTableNode", "Curve types")
        self.colours.SetTypeToUser()
        self.colours.SetNumberOfColors(1 + len(CURVE_COLOURS))
        self.colours.SetColor(0, "none", 0, 0, 0, 0)
        for label, (name, colour) in enumerate(CURVE_COLOURS.items(), start=1):
            self.colours.SetColor(label, name, *(value / 255 for value in colour), 1)
        self.node = add_unsaved_node(scene, "vtkMRMLLabelMapVolumeNode", "Kinetics")
        self.node.GetDisplayNode().SetAndObserveColorNodeID(self.colours.GetID())

    def show(self, label_map: LabelMap, image: Image) -> None:
        """Only the box around the lesions is filled, so that it follows a stroke at once."""
        used = [region for region in label_map.classes.values() if region.mask.size]
        starts = np.min([region.corner for region in used], axis=0)
        stops = np.max([np.add(region.corner, region.mask.shape) for region in used], axis=0)
        labels = np.zeros(stops - starts, dtype=np.uint8)
        for label, name in enumerate(CURVE_COLOURS, start=1):
            labels[label_map.classes[name].within(tuple(map(slice, starts, stops)))] = label
        with slicer.util.NodeModify(self.node):
            self.node.SetIJKToRASMatrix(to_matrix(RAS_TO_LPS @ image.crop(tuple(map(slice, starts, stops))).affine))
            slicer.util.updateVolumeFromArray(self.node, labels)

    def release(self) -> None:
        remove_nodes(self.node, self.colours)
