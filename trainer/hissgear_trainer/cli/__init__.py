"""Commands that join `hissgear` through an entry point. Each imports its libraries as it runs."""
