"""All that knows an older format: the migrations, and the converters of study files and exports."""
