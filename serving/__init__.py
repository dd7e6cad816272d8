"""The SavedModel export, and the REST server and client for it."""
