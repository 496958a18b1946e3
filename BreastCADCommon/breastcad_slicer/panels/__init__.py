"""The Qt parts that the three panels share. Only `module_widget` and `installer` may be imported at Slicer's start."""
