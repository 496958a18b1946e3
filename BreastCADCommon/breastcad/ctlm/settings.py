"""How a CTLM study is cut into objects and measured. A model keeps the settings that it was trained with."""

from dataclasses import dataclass
from typing import Literal

from breastcad.errors import InputError

Segmenter = Literal["fuzzy-c-means", "k-means", "colour-quantisation"]
Splitter = Literal["network-split", "shape-split", "centroid-split"]


@dataclass(frozen=True)
class CtlmSettings:
    segmenter: Segmenter = "fuzzy-c-means"
    cluster_count: int = 3
    """Inside the breast. The paper's blood-rich volume is the brightest cluster."""
    outliner: Splitter = "shape-split"
    """`centroid-split` is the paper's. `shape-split` first evens the background and cuts out swellings and rings.
    `network-split` cuts out what the network finds before that."""
    dissociation_mm: float = 6.0
    """Pieces of neighbouring slices are one object if their centroids are this close. The paper tries 4 to 8."""
    min_volume_mm3: float = 100.0
    """Anything smaller is not an object."""
    working_spacing_mm: float = 2.0
    """The width of the cubic voxels that features are measured on."""
    resemblance: bool = False
    """Whether to measure how much the network takes each object for angiogenesis."""
    texture: bool = False
    """Whether to measure the paper's 48 co-occurrence features."""
    grey_levels: int = 16
    """For texture, in equal steps over each object's own range."""

    @property
    def evens_background(self) -> bool:
        """The paper does not, and so has no swellings or rings to cut out or to measure."""
        return self.outliner != "centroid-split"

    def __post_init__(self) -> None:
        if not 0 < self.dissociation_mm < float("inf"):
            raise InputError(f"The dissociation distance must be a positive length, not {self.dissociation_mm} mm.")
        if not (2 <= self.cluster_count <= 16 and 2 <= self.grey_levels <= 255 and 1 <= self.working_spacing_mm <= 4):
            raise InputError("CTLM settings need 2 to 16 clusters, 2 to 255 grey levels and voxels of 1 to 4 mm.")
