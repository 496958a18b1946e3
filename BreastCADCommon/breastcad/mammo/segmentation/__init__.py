"""Ways from a click to the outline of a mammographic mass."""
