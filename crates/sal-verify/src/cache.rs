//! Entries on disk, one file for each. Whatever goes wrong with a file is only a miss.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(crate) type Key = [u8; 32];

/// Each folder keeps to its own share of the limits, so that a store looks at few files.
const FOLDERS: u8 = 64;
const BYTES_IN_FOLDER: u64 = 4 << 20;
const FILES_IN_FOLDER: usize = 256;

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

    fn folder(&self, key: &Key) -> PathBuf {
        self.directory.join(format!("{:02}", key[0] % FOLDERS))
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder(key).join(blake3::Hash::from_bytes(*key).to_hex().as_str())
    }

    pub fn load(&self, key: &Key) -> Option<Vec<u8>> {
        let (file, mut bytes) = (File::open(self.path(key)).ok()?, Vec::new());
        (&file).take(BYTES_IN_FOLDER).read_to_end(&mut bytes).ok()?;
        // The time of a file is that of its last use. A read-only cache still serves.
        let _ = file.set_modified(SystemTime::now());
        let (checksum, body) = bytes.split_first_chunk::<32>()?;
        // Keying the checksum also catches a sound file under the wrong name.
        (blake3::keyed_hash(key, body) == *checksum).then(|| body.to_vec())
    }

    pub fn remove(&self, key: &Key) {
        let _ = fs::remove_file(self.path(key));
    }

    /// Readers see the old file or the new one, never a part.
    pub fn store(&self, key: &Key, body: &[u8]) -> io::Result<()> {
        if body.len() as u64 > BYTES_IN_FOLDER / 2 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let folder = self.folder(key);
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(&[blake3::keyed_hash(key, body).as_bytes(), body].concat())?;
        file.persist(self.path(key))?;
        drop_least_used(&folder)
    }
}

/// It removes only what is named like an entry, since the user chooses the directory.
fn drop_least_used(folder: &Path) -> io::Result<()> {
    let described = |entry: fs::DirEntry| {
        blake3::Hash::from_hex(entry.file_name().as_encoded_bytes()).ok()?;
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    };
    let mut entries: Vec<(SystemTime, u64, PathBuf)> = fs::read_dir(folder)?.flatten().filter_map(described).collect();
    entries.sort_unstable();
    let mut bytes = 0;
    for (newer, (_, length, path)) in entries.iter().rev().enumerate() {
        bytes += length;
        if bytes > BYTES_IN_FOLDER || newer >= FILES_IN_FOLDER {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn past_its_size_it_drops_what_was_used_longest_ago() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache::new(directory.path().to_owned());
        let (key, body) = (|number: u8| [number * FOLDERS; 32], vec![0; BYTES_IN_FOLDER as usize * 3 / 10]);
        for number in 0..3 {
            cache.store(&key(number), &body).unwrap();
            let stored = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
            File::open(cache.path(&key(number))).unwrap().set_modified(stored).unwrap();
        }
        assert!(cache.load(&key(0)).is_some());
        cache.store(&key(3), &body).unwrap();
        assert_eq!([0, 1, 2, 3].map(|number| cache.load(&key(number)).is_some()), [true, false, true, true]);
    }
}
