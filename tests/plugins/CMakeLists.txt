belfry_add_folders()
