//! What the server offers, and what it needs to know of its client.

use tower_lsp::lsp_types::*;

use crate::features::tokens;

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    /// It has the `salcheck.*` commands.
    pub is_rich: bool,
    pub snippets: bool,
    pub plain_hovers: bool,
    pub nested_symbols: bool,
    pub label_offsets: bool,
    pub moves_files: bool,
    pub progress: bool,
    pub watches_files: bool,
    pub refreshes_lenses: bool,
    pub refreshes_hints: bool,
}

impl Abilities {
    pub fn of(params: &InitializeParams) -> Abilities {
        let offered = serde_json::json!(params.capabilities);
        let has = |pointer| offered.pointer(pointer).is_some_and(|value| value == true);
        let list = |pointer| offered.pointer(pointer).and_then(|value| value.as_array()).map_or(&[][..], Vec::as_slice);
        Abilities {
            plain_hovers: list("/textDocument/hover/contentFormat").first().is_some_and(|it| it == "plaintext"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            label_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            moves_files: list("/workspace/workspaceEdit/resourceOperations").iter().any(|it| it == "rename"),
            is_rich: params.initialization_options.as_ref().is_some_and(|options| options["richClient"] == true),
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            progress: has("/window/workDoneProgress"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
        }
    }
}

pub fn offered() -> ServerCapabilities {
    let letters = |letters: &str| Some(letters.chars().map(String::from).collect());
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let tokens = SemanticTokensOptions {
        legend: tokens::legend(),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    let pattern = FileOperationPattern {
        glob: "**/*.{sal,hsal}".to_owned(),
        matches: Some(FileOperationPatternKind::File),
        options: None,
    };
    let models = FileOperationRegistrationOptions {
        filters: vec![FileOperationFilter { scheme: Some("file".to_owned()), pattern }],
    };
    let file_operations =
        Some(WorkspaceFileOperationsServerCapabilities { will_rename: Some(models), ..Default::default() });
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions { trigger_characters: letters(".!"), ..Default::default() }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: letters("([{,"),
            ..Default::default()
        }),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        semantic_tokens_provider: Some(tokens.into()),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        code_action_provider: Some(true.into()),
        document_formatting_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
        inlay_hint_provider: Some(OneOf::Left(true)),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: crate::commands::NAMES.map(String::from).into(),
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations }),
        ..Default::default()
    }
}

pub fn file_watchers() -> Registration {
    let watcher = |glob: &str| FileSystemWatcher { glob_pattern: glob.to_owned().into(), kind: None };
    let watchers = ["**/*.sal", "**/*.hsal", "**/salcheck.toml"].map(watcher).into();
    Registration {
        id: "models".to_owned(),
        method: "workspace/didChangeWatchedFiles".to_owned(),
        register_options: Some(serde_json::json!(DidChangeWatchedFilesRegistrationOptions { watchers })),
    }
}
