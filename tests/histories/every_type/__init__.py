"""Histories over every type, generated from the declarations and the contract cases."""
