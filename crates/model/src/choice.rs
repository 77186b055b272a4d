/// Declares an enum whose values have fixed names in JSON, in MongoDB and in what people type.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Reason;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let found = Self::ALL.iter().find(|choice| choice.as_str().eq_ignore_ascii_case($crate::text::trim(text)));
                found.copied().ok_or_else(|| $crate::Reason::NotOneOf { choices: [$($text),+].join(", ") })
            }
        }

        // By hand, since the derive does not see the names that a macro gives.
        #[cfg(not(target_family = "wasm"))]
        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                $crate::schema::one_of(&[$($text),+])
            }
        }

        #[cfg(not(target_family = "wasm"))]
        impl utoipa::ToSchema for $name {}

        #[cfg(feature = "bson")]
        impl From<$name> for bson::Bson {
            fn from(choice: $name) -> Self {
                choice.as_str().into()
            }
        }
    };
}

pub(crate) use choice;
