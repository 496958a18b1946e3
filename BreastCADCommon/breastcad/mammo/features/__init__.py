"""What is measured of a mammographic mass."""
