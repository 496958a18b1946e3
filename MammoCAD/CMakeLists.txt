# Only listed files are packaged. To bring the lists up to date: python Testing/package/file_lists.py
set(MODULE_PYTHON_SCRIPTS
  MammoCAD.py
  MammoCADLib/__init__.py
  MammoCADLib/colours.py
  MammoCADLib/hanging.py
  MammoCADLib/lines.py
  MammoCADLib/listing.py
  MammoCADLib/logic.py
  MammoCADLib/opening.py
  MammoCADLib/overlays.py
  MammoCADLib/pane.py
  MammoCADLib/panel.py
  MammoCADLib/panes.py
  MammoCADLib/reading.py
  MammoCADLib/self_test.py
  MammoCADLib/settings.py
  MammoCADLib/view_rows.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/MammoCAD.png
  )

slicerMacroBuildScriptedModule(
  NAME MammoCAD
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )
