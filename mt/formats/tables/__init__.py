"""Tables and records: CSV, TSV, Excel, JSON and Parquet."""
