//! Instantiates contexts and flattens modules into transition systems.
