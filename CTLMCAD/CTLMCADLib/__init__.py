"""The CTLMCAD module: its logic, which needs only a scene, and its panel."""
