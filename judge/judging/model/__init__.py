"""The parts of the model judge, from the request on the wire up to the verdict."""
