"""BreastCAD inside 3D Slicer: `scene` joins MRML nodes to the core's types, and `panels` holds the shared Qt parts."""
