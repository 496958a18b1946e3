"""Many tests analyse the same phantoms. What depends on nothing but its arguments is worked out once."""

import copy
import hashlib
import io
import pickle

_RESULTS = {}


def remembering(function):
    def remembered(*arguments, **keywords):
        pickler = pickle.Pickler(stream := io.BytesIO())
        pickler.fast = True  # Equal values then give equal bytes, whichever objects they share.
        pickler.dump((arguments, keywords))
        key = function, hashlib.sha256(stream.getbuffer()).digest()
        if key not in _RESULTS:
            _RESULTS[key] = function(*arguments, **keywords)
        return copy.deepcopy(_RESULTS[key])

    return remembered
