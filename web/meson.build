web_files = files()
