//! Z3's wheel for Windows has only the DLL, and a linker there needs a library that lists its functions.

use std::fs::{self, File};
use std::path::Path;

use ar_archive_writer::{COFFShortExport, MachineTypes, write_import_library};
use object::Object;

pub fn write(dll: &Path, folder: &Path, is_msvc: bool) {
    let bytes = fs::read(dll).expect("libz3.dll is readable");
    let exports = object::File::parse(&*bytes).and_then(|file| file.exports()).expect("libz3.dll is a DLL");
    let describe = |export: &object::Export| COFFShortExport {
        name: String::from_utf8_lossy(export.name()).into_owned(),
        ext_name: None,
        symbol_name: None,
        import_name: None,
        export_as: None,
        ordinal: 0,
        noname: false,
        data: false,
        private: false,
        constant: false,
    };
    let exports: Vec<_> = exports.iter().map(describe).collect();
    let path = folder.join(if is_msvc { "libz3.lib" } else { "z3.lib" });
    let mut file = File::create(path).expect("the build directory is writable");
    write_import_library(&mut file, "libz3.dll", &exports, MachineTypes::AMD64, !is_msvc, true, &[])
        .expect("the build directory is writable");
}
