"""The findings as one record for each row, in JSON Lines, CSV or Parquet."""
