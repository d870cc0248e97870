"""Other people's environments: Gymnasium's and PettingZoo's."""
