//! `--shard I/N`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// Whether the work with this name is this shard's. It depends on nothing else, so that a shard's cache stays
    /// useful as models come and go.
    pub fn owns(self, name: &str) -> bool {
        let hash = blake3::hash(name.as_bytes());
        let number = hash.as_bytes()[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        number % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Shard { index, count }),
            _ => Err("expected I/N with I from 1 to N, such as 2/3"),
        }
    }
}
