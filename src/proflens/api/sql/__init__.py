"""SQL, Arrow and Parquet. Only the extra `sql` has the libraries that these modules import."""
