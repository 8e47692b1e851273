//! Verdicts on disk, one file for each. Whatever goes wrong with a file is only a miss.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) type Key = [u8; 32];

pub(crate) struct Cache {
    directory: PathBuf,
}

/// `SALCHECK_CACHE_DIR`, or else `salcheck` in the user's cache directory.
pub fn default_directory() -> Option<PathBuf> {
    let named = std::env::var_os("SALCHECK_CACHE_DIR").filter(|directory| !directory.is_empty());
    named.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("salcheck")))
}

impl Cache {
    pub fn new(directory: PathBuf) -> Cache {
        Cache { directory: directory.join("verdicts") }
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.directory.join(blake3::Hash::from_bytes(*key).to_hex().as_str())
    }

    pub fn load<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        let bytes = fs::read(self.path(key)).ok()?;
        let (checksum, body) = bytes.split_first_chunk::<32>()?;
        // Keying the checksum also catches a sound file under the wrong name.
        (blake3::keyed_hash(key, body) == *checksum).then(|| serde_json::from_slice(body).ok())?
    }

    pub fn remove(&self, key: &Key) {
        let _ = fs::remove_file(self.path(key));
    }

    /// Readers see the old file or the new one, never a part.
    pub fn store(&self, key: &Key, value: &impl Serialize) -> io::Result<()> {
        let body = serde_json::to_vec(value)?;
        fs::create_dir_all(&self.directory)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
        file.write_all(&[blake3::keyed_hash(key, &body).as_bytes(), &body[..]].concat())?;
        file.persist(self.path(key))?;
        Ok(())
    }
}
