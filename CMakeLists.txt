cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(BreastCAD)

# The catalog reads these addresses as plain text, so they cannot share a variable. See docs/how-to/releasing.md.
set(EXTENSION_HOMEPAGE "https://example.org/SlicerBreastCAD")
set(EXTENSION_ICONURL "https://example.org/SlicerBreastCAD/raw/main/Resources/BreastCAD.png")
set(EXTENSION_SCREENSHOTURLS "https://example.org/SlicerBreastCAD/raw/main/Resources/Screenshots/mammocad-score.jpg")
set(EXTENSION_CONTRIBUTORS "BreastCAD contributors")
set(EXTENSION_DESCRIPTION "Outlines and scores breast lesions in mammograms, contrast-enhanced MRI and CT laser mammograms, shows the reasons, and trains and evaluates models on your own cases. For research only, not a medical device.")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(BreastCADCommon)
add_subdirectory(MammoCAD)
add_subdirectory(BreastMRICAD)
add_subdirectory(CTLMCAD)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
