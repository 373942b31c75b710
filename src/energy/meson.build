energy_account_dep = base_dep
