"""DICOM input. Importing its modules imports pydicom, so they are imported only once a DICOM file is met."""
