"""Groups of cores that work together through GM: message queues to cube cores, barriers and workspace."""
