"""A colour map as a label volume. It is worked out afresh, so it is not saved."""

import numpy as np
import slicer

from breastcad.findings import LabelMap
from breastcad.image import Image
from breastcad.imaging.regions import union
from breastcad_slicer.scene import Scene
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes
from breastcad_slicer.scene.volumes import set_image


class KineticsMap:
    def __init__(self, scene: Scene) -> None:
        self.colours = add_unsaved_node(scene, "vtkMRMLColorTableNode", "Kinetics colours")
        self.colours.SetTypeToUser()
        self.colours.SetNumberOfColors(1)
        self.node = add_unsaved_node(scene, "vtkMRMLLabelMapVolumeNode", "Kinetics")
        self.node.GetDisplayNode().SetAndObserveColorNodeID(self.colours.GetID())

    def show(self, label_map: LabelMap, image: Image) -> None:
        """Only the box around what is coloured is filled, so that it follows a stroke at once."""
        box = union(label_map.classes.values()).box
        box = box if box[0].stop else (slice(0, 1),) * 3
        labels = np.zeros(image.array[box].shape, dtype=np.uint8)
        with slicer.util.NodeModify(self.colours):
            self.colours.SetNumberOfColors(1 + len(label_map.colours))
            self.colours.SetColor(0, "none", 0, 0, 0, 0)
            for label, (name, colour) in enumerate(label_map.colours.items(), start=1):
                self.colours.SetColor(label, name, *(value / 255 for value in colour), 1)
                labels[label_map.classes[name].within(box)] = label
        set_image(self.node, image.crop(box).with_array(labels))

    def release(self) -> None:
        remove_nodes(self.node, self.colours)
