//! Reading a document into the host's types.
