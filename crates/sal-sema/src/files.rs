//! The database and its inputs: files from disk or from an editor, and where contexts are sought.

pub(crate) mod context_path;

use rustc_hash::FxHashMap;
use sal_syntax::{MAX_FILE_SIZE, Parse, Reparser};
use salsa::{Durability, Setter};
use smol_str::SmolStr;
use std::io::{self, Read};
use std::panic::AssertUnwindSafe;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// A source file, which need not exist. The same path always gives the same `File`.
#[salsa::input(debug)]
#[derive(PartialOrd, Ord)]
pub struct File {
    location: PathBuf,
    /// The text, or why there is none.
    pub(crate) content: Result<String, ReadError>,
    /// For a scratch file, the file in whose place it looks for contexts.
    #[returns(copy)]
    pub(crate) host: Option<File>,
    /// For an [annex](Database::annex), the file whose names it sees.
    #[returns(copy)]
    pub(crate) annexed_to: Option<File>,
}

/// Why a file has no text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    NotFound,
    TooLarge,
    Other(String),
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::NotFound => f.write_str("no such file"),
            Self::TooLarge => write!(f, "the file is larger than {} MiB", MAX_FILE_SIZE >> 20),
            Self::Other(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for ReadError {}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::NotFound } else { Self::Other(error.to_string()) }
    }
}

/// Reads a file as UTF-8, or as its byte order mark says. Other bytes become U+FFFD, which only comments may hold.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_SIZE {
        return Err(ReadError::TooLarge);
    }
    Ok(decode(&bytes))
}

/// The text that [`read_text`] gives for a file with these bytes.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

#[salsa::input]
struct SearchPath {
    /// Searched before the directory of the file that names a context.
    first: Vec<PathBuf>,
    /// Searched after it.
    last: Vec<PathBuf>,
}

#[derive(Default)]
struct Files {
    by_path: FxHashMap<PathBuf, File>,
    /// Those whose text comes from an editor, whatever is on disk.
    open: FxHashMap<File, Reparser>,
    scratch: FxHashMap<(File, bool, String), File>,
}

/// Everything that is known about a set of files. Queries are computed on demand and kept until an edit affects them.
///
/// A clone is a snapshot, for another thread. A change to the database cancels the queries of all snapshots (see
/// [`cancellable`]) and waits until they are dropped. Queries need a stack of [`sal_syntax::STACK_SIZE`].
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: Arc<Mutex<Files>>,
    fixed: Arc<OnceLock<(SearchPath, [File; LIBRARY.len()])>>,
}

/// The contexts that are built in, with their text.
const LIBRARY: [(&str, &str); 2] =
    [("ltllib", include_str!("../library/ltllib.sal")), ("patterns", include_str!("../library/patterns.sal"))];

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
pub(crate) trait Db: salsa::Database {
    fn files(&self) -> &Database;
}

#[salsa::db]
impl Db for Database {
    fn files(&self) -> &Database {
        self
    }
}

/// The database changed while a snapshot was being read.
pub use salsa::Cancelled;

/// Runs queries on a snapshot, and stops early if the database changes.
pub fn cancellable<T>(queries: impl FnOnce() -> T) -> Result<T, Cancelled> {
    Cancelled::catch(AssertUnwindSafe(queries))
}

impl Default for Database {
    fn default() -> Self {
        Self::new()
    }
}

impl Database {
    /// Contexts are sought in `SALCONTEXTPATH`, then beside the file that names them, then in its project's
    /// `context-path`, then in the current directory.
    pub fn new() -> Self {
        Self::with_storage(salsa::Storage::new(None))
    }

    /// A database that calls `on_query` with the name and key of each query that it has to compute.
    pub fn with_observer(on_query: impl Fn(String) + Send + Sync + 'static) -> Self {
        Self::with_storage(salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                on_query(format!("{database_key:?}"));
            }
        }))))
    }

    fn with_storage(storage: salsa::Storage<Self>) -> Self {
        let db = Self { storage, files: Arc::default(), fixed: Arc::default() };
        let variable = std::env::var_os("SALCONTEXTPATH").unwrap_or_default();
        let first = std::env::split_paths(&variable).filter(|it| !it.as_os_str().is_empty()).map(|it| normalize(&it));
        let search_path = SearchPath::new(&db, first.collect(), std::env::current_dir().into_iter().collect());
        let library = LIBRARY.map(|(name, text)| {
            let file = File::builder(format!("{name}.sal").into(), Ok(text.to_owned()), None, None);
            file.durability(Durability::HIGH).new(&db)
        });
        db.fixed.get_or_init(|| (search_path, library));
        db
    }

    /// A view for another thread.
    pub fn snapshot(&self) -> Self {
        self.clone()
    }

    /// Lets [`cancellable`] stop a long computation that asks no queries.
    pub fn stop_if_cancelled(&self) {
        salsa::Database::unwind_if_revision_cancelled(self);
    }

    /// Replaces the directories that are searched before (`first`) and after (`last`) a file's own.
    pub fn set_search_path(&mut self, first: &[PathBuf], last: &[PathBuf]) {
        let search_path = self.fixed().0;
        search_path.set_first(self).to(first.iter().map(|it| normalize(it)).collect());
        search_path.set_last(self).to(last.iter().map(|it| normalize(it)).collect());
    }

    /// The file at `path`, read from disk the first time that it is asked for.
    pub fn file(&self, path: &Path) -> File {
        self.file_or_else(path, read_text)
    }

    /// Gives a file the text of an editor's buffer, which hides what is on disk until [`close`](Self::close).
    pub fn set_text(&mut self, path: &Path, text: String) -> File {
        let file = self.file_or_else(path, |_| Err(ReadError::NotFound));
        self.registry().open.entry(file).or_default();
        self.update(file, if text.len() > MAX_FILE_SIZE { Err(ReadError::TooLarge) } else { Ok(text) });
        file
    }

    /// The tree of the file's text. For an editor's buffer, it shares what it can with the one before.
    pub(crate) fn reparse(&self, file: File) -> Parse {
        let text = self.text(file);
        let Some(mut reparser) = self.registry().open.get_mut(&file).map(std::mem::take) else {
            return sal_syntax::parse(text);
        };
        let parse = reparser.parse(text);
        self.registry().open.entry(file).and_modify(|kept| *kept = reparser);
        parse
    }

    /// Goes back to what is on disk, if anything.
    pub fn close(&mut self, path: &Path) {
        let file = self.file(path);
        self.registry().open.remove(&file);
        self.reload(path);
    }

    /// Reads again a file that was created, changed or deleted. Tells whether that changed the database.
    pub fn reload(&mut self, path: &Path) -> bool {
        let path = normalize(path);
        let registry = self.registry();
        let file = registry.by_path.get(&path).copied().filter(|file| !registry.open.contains_key(file));
        drop(registry);
        file.is_some_and(|file| self.update(file, read_text(&path)))
    }

    /// Reloads every file that was read or looked for. Tells whether any changed.
    pub fn reload_all(&mut self) -> bool {
        let paths: Vec<PathBuf> = self.registry().by_path.keys().cloned().collect();
        paths.iter().filter(|path| self.reload(path)).count() > 0
    }

    /// The files that have been read or given a text, in the order of their paths.
    pub fn known_files(&self) -> Vec<File> {
        let mut files: Vec<File> = self.registry().by_path.values().copied().collect();
        files.retain(|&file| file.content(self).is_ok() && !self.path(file).ends_with(context_path::PROJECT_FILE));
        files.sort_by_key(|file| self.path(*file));
        files
    }

    /// A file that exists only in memory, in which contexts are found as they are from `host`, its own included.
    pub fn scratch(&self, host: File, text: String) -> File {
        self.in_memory(host, false, text)
    }

    /// A scratch file whose declarations are read as if they stood at the end of `host`, and do not see each other.
    /// The claim of an assertion in it may have any type, and may read next values.
    pub fn annex(&self, host: File, text: String) -> File {
        self.in_memory(host, true, text)
    }

    fn in_memory(&self, host: File, is_annex: bool, text: String) -> File {
        let path = self.path(host).to_owned();
        let mut registry = self.registry();
        let entry = registry.scratch.entry((host, is_annex, text.clone()));
        *entry.or_insert_with(|| File::new(self, path, Ok(text), Some(host), is_annex.then_some(host)))
    }

    /// The absolute path, except for a [library](Self::is_library) file.
    pub fn path(&self, file: File) -> &Path {
        file.location(self)
    }

    /// The decoded text, which is empty if there is a [`read_error`](Self::read_error).
    pub fn text(&self, file: File) -> &str {
        file.content(self).as_deref().unwrap_or_default()
    }

    pub fn read_error(&self, file: File) -> Option<&ReadError> {
        file.content(self).as_ref().err()
    }

    /// Whether the file is built in, and so has no place on disk.
    pub fn is_library(&self, file: File) -> bool {
        self.fixed().1.contains(&file)
    }

    /// Whether the file is HybridSAL, which its extension decides.
    pub fn is_hybrid(&self, file: File) -> bool {
        self.path(file).extension().is_some_and(|it| it.eq_ignore_ascii_case("hsal"))
    }

    /// The file that holds the context that `from` calls `name`.
    pub fn find_context(&self, from: File, name: &str) -> Option<File> {
        let from = from.host(self).unwrap_or(from);
        if context_name(self, from).as_deref() == Some(name) {
            return Some(from);
        }
        let last = self.fixed().0.last(self);
        let built_in = LIBRARY.iter().position(|it| it.0 == name).map(|at| self.fixed().1[at]);
        self.candidates(from, name, last).next().or(built_in)
    }

    /// The directories in which `from` looks for contexts, in the order of the search.
    pub fn context_folders(&self, from: File) -> Vec<&Path> {
        let (first, last) = (self.fixed().0.first(self), self.fixed().0.last(self));
        first
            .iter()
            .map(PathBuf::as_path)
            .chain(self.path(from).parent())
            .chain(last.iter().map(PathBuf::as_path))
            .collect()
    }

    /// A warning, if `from` would have taken a file with another text for that context if `used` were not there.
    /// The current directory is only a last resort, so what lies there is not missed.
    pub fn shadowing(&self, used: File, from: File) -> Option<String> {
        let name = self.path(used).file_stem()?.to_str().filter(|_| !self.is_library(used))?;
        let differs = |other: File| !self.text(other).lines().eq(self.text(used).lines());
        let hidden =
            self.candidates(from, name, &[]).find(|&other| other != from && other != used && differs(other))?;
        let (read, hidden) = (self.path(used).display(), self.path(hidden).display());
        Some(format!("the context `{name}` is read from {read}, and not from {hidden}, which differs"))
    }

    /// The files that could be the context `name`, in the order of the search, which ends with the directories `last`.
    fn candidates<'a>(&'a self, from: File, name: &'a str, last: &'a [PathBuf]) -> impl Iterator<Item = File> {
        let extensions: &[&str] = if self.is_hybrid(from) { &["sal", "hsal"] } else { &["sal"] };
        // A symbolic identifier may hold a slash, and must not lead out of the searched directories.
        let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'?'));
        let first = self.fixed().0.first(self).iter().map(PathBuf::as_path);
        let of_project = std::iter::once(from).flat_map(|from| context_path::context_path(self, from));
        (first.chain(self.path(from).parent()).chain(of_project.chain(last).map(PathBuf::as_path)))
            .filter(move |_| is_plain)
            .flat_map(move |directory| extensions.iter().map(move |it| directory.join(format!("{name}.{it}"))))
            .map(|path| self.file(&path))
            .filter(|file| self.read_error(*file) != Some(&ReadError::NotFound))
    }

    fn fixed(&self) -> (SearchPath, [File; LIBRARY.len()]) {
        *self.fixed.get().expect("set by the constructor")
    }

    fn registry(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn file_or_else(&self, path: &Path, read: impl FnOnce(&Path) -> Result<String, ReadError>) -> File {
        let mut registry = self.registry();
        let entry = registry.by_path.entry(normalize(path));
        *entry.or_insert_with_key(|path| File::new(self, path.clone(), read(path), None, None))
    }

    fn update(&mut self, file: File, content: Result<String, ReadError>) -> bool {
        let is_new = *file.content(self) != content;
        if is_new {
            _ = file.set_content(self).to(content);
        }
        is_new
    }
}

#[salsa::tracked(no_eq)]
pub(crate) fn parse(db: &dyn Db, file: File) -> Parse {
    db.files().reparse(file)
}

#[salsa::tracked]
pub(crate) fn context_name(db: &dyn Db, file: File) -> Option<SmolStr> {
    Some(parse(db, file).tree().context()?.name()?.text().into())
}

/// An absolute path without `.` and `..`. Links stay as the user named them, unless a `..` leads out of one.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if component == Component::ParentDir {
            if normal.is_symlink() {
                normal = normal.canonicalize().unwrap_or(normal);
            }
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}
