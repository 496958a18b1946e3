# Only listed files are packaged. To bring the lists up to date: python Testing/package/file_lists.py
set(MODULE_PYTHON_SCRIPTS
  CTLMCAD.py
  CTLMCADLib/__init__.py
  CTLMCADLib/cases.py
  CTLMCADLib/clock.py
  CTLMCADLib/controls.py
  CTLMCADLib/flight.py
  CTLMCADLib/logic.py
  CTLMCADLib/overlay.py
  CTLMCADLib/panel.py
  CTLMCADLib/pieces.py
  CTLMCADLib/rendered.py
  CTLMCADLib/self_test.py
  CTLMCADLib/tools.py
  CTLMCADLib/views.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/CTLMCAD.png
  )

slicerMacroBuildScriptedModule(
  NAME CTLMCAD
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )
