# Only listed files are packaged. To bring the lists up to date: python Testing/package/file_lists.py
set(MODULE_PYTHON_SCRIPTS
  MammoCAD.py
  MammoCADLib/__init__.py
  MammoCADLib/controls.py
  MammoCADLib/editors.py
  MammoCADLib/evidence.py
  MammoCADLib/listing.py
  MammoCADLib/logic.py
  MammoCADLib/mammogram.py
  MammoCADLib/pane.py
  MammoCADLib/panel.py
  MammoCADLib/self_test.py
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
