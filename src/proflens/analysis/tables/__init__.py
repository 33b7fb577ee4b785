"""A selection as the tables that SQL, data frames and Parquet files show."""
