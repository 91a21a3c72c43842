"""Steps that several miners share."""
