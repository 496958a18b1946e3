"""The parts of a simulated CTLM study, which `breastcad.ctlm.phantom` puts together.

Points are `[z, y, x]` in millimetres, with z from the chest wall towards the nipple and the breast's axis at y = x = 0.
"""
