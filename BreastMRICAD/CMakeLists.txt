# Only listed files are packaged. To bring the lists up to date: python Testing/package/file_lists.py
set(MODULE_PYTHON_SCRIPTS
  BreastMRICAD.py
  BreastMRICADLib/__init__.py
  BreastMRICADLib/breasts.py
  BreastMRICADLib/combining.py
  BreastMRICADLib/controls.py
  BreastMRICADLib/curves.py
  BreastMRICADLib/follow_up.py
  BreastMRICADLib/ftv_boxes.py
  BreastMRICADLib/ftv_controls.py
  BreastMRICADLib/kinetics_map.py
  BreastMRICADLib/layouts.py
  BreastMRICADLib/logic.py
  BreastMRICADLib/maps.py
  BreastMRICADLib/measurements.py
  BreastMRICADLib/overlay.py
  BreastMRICADLib/panel.py
  BreastMRICADLib/phase_changes.py
  BreastMRICADLib/plot.py
  BreastMRICADLib/self_test.py
  BreastMRICADLib/subtractions.py
  BreastMRICADLib/terms.py
  BreastMRICADLib/views.py
  BreastMRICADLib/visit_links.py
  BreastMRICADLib/visit_views.py
  BreastMRICADLib/visits.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/BreastMRICAD.png
  )

slicerMacroBuildScriptedModule(
  NAME BreastMRICAD
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )
