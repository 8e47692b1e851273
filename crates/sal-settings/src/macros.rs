//! The macro that makes the structs and the rows of the table.

/// An entry has these parts. Those of `plans` lack the two that concern the engines.
///
/// ```text
/// field: type in a layer => type for the engines = their default, whether it is part of the cache key {
///     parser, argument, default in words, topic, places;
///     "name" "help"
/// }
/// ```
macro_rules! settings {
    (
        plans { $($field:ident: $layer:ty { $($row:tt)* })* }
        engines { $($option:ident: $option_layer:ty => $type:ty = $default:expr, $key:ident { $($option_row:tt)* })* }
        flows { $($flow:ident: $flow_layer:ty => $flow_type:ty = $flow_default:expr, $flow_key:ident { $($flow_row:tt)* })* }
    ) => {
        settings! {
            @layer
            $($field: $layer { $($row)* })*
            $($option: $option_layer { $($option_row)* })*
            $($flow: $flow_layer { $($flow_row)* })*
        }

        /// What the engines are told. [`ROWS`] explains the fields.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Options {
            $(pub $option: $type,)*
            pub hybrid: HybridOptions,
        }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct HybridOptions {
            $(pub $flow: $flow_type,)*
        }

        impl Default for Options {
            fn default() -> Self {
                Options { $($option: $default,)* hybrid: HybridOptions::default() }
            }
        }

        impl Default for HybridOptions {
            fn default() -> Self {
                HybridOptions { $($flow: $flow_default,)* }
            }
        }

        impl<E: EngineName> Settings<E> {
            /// With the default for whatever is unset.
            pub fn options(&self) -> Options {
                Options {
                    $($option: self.$option.clone().map_or($default, Resolve::<$type>::resolve),)*
                    hybrid: self.hybrid_options(),
                }
            }

            pub fn hybrid_options(&self) -> HybridOptions {
                HybridOptions { $($flow: self.$flow.clone().map_or($flow_default, Resolve::<$flow_type>::resolve),)* }
            }
        }

        impl Options {
            /// Those that change the question, for the key of a cached verdict.
            pub fn question(&self) -> impl Serialize {
                struct Question<'a>(&'a Options);

                impl Serialize for Question<'_> {
                    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                        let mut fields = serializer.serialize_tuple([$($key,)* $($flow_key,)*].len())?;
                        $(fields.serialize_element(&$key.then_some(&self.0.$option))?;)*
                        $(fields.serialize_element(&$flow_key.then_some(&self.0.hybrid.$flow))?;)*
                        fields.end()
                    }
                }
                Question(self)
            }
        }
    };
    (
        @layer
        $($field:ident: $layer:ty {
            $parser:expr, $argument:expr, $default:literal, $topic:ident, $places:expr;
            $($name:literal $help:literal)+
        })*
    ) => {
        pub const ROWS: &[Row] = &[$($(Row {
            name: $name,
            help: $help,
            field: stringify!($field),
            argument: $argument,
            default: $default,
            topic: Topic::$topic,
            places: $places,
        },)+)*];

        /// One layer of settings. What it leaves unset comes from the layer below.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Settings<E> {
            $($(#[doc = $help])+ pub $field: $layer,)*
            pub spelling: Spelling,
        }

        impl<E: EngineName> Settings<E> {
            fn completed_from(&self, below: &Self) -> Self {
                let inherited = below.spelling.0.iter().filter(|(row, _)| !self.is_set(row.field));
                Settings {
                    $($field: if self.$field.is_set() { &self.$field } else { &below.$field }.clone(),)*
                    spelling: Spelling(inherited.chain(&self.spelling.0).cloned().collect()),
                }
            }

            fn is_set(&self, field: &str) -> bool {
                match field {
                    $(stringify!($field) => self.$field.is_set(),)*
                    _ => unreachable!("each row has a field"),
                }
            }

            fn put(&mut self, row: &Row, argument: &OsStr) -> Result<(), String> {
                match row.field {
                    $(stringify!($field) => self.$field.put($parser(Input::of(argument)?)?),)*
                    _ => unreachable!("each row has a field"),
                }
                Ok(())
            }
        }
    };
}

pub(crate) use settings;
