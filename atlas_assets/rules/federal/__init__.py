"""Rules on federal money: works in ObrasGov, and transfers in TransfereGov."""
