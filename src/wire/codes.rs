//! The numbers that stand for operations, states and errors.

use super::Wire;
use super::read::Nson;
use crate::error::{CloudLimit, ErrorKind, Result};

/// Defines enums that travel as integers. A number without a name is kept as `Other`.
macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident {
        $($(#[$variant_doc:meta])* $variant:ident = $number:literal,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
            /// Any other number.
            Other(i32),
        }

        impl $name {
            /// The number that is sent.
            pub fn number(self) -> i32 {
                match self {
                    $($name::$variant => $number,)*
                    $name::Other(number) => number,
                }
            }
        }

        impl From<i32> for $name {
            fn from(number: i32) -> Self {
                match number {
                    $($number => $name::$variant,)*
                    _ => $name::Other(number),
                }
            }
        }

        impl Wire for $name {
            fn write(&self, out: &mut Vec<u8>) {
                self.number().write(out);
            }

            fn read(nson: Nson<'_>) -> Result<Self> {
                i32::read(nson).map($name::from)
            }
        }
    )*};
}

codes! {
    /// What a request asks for.
    Opcode {
        /// Deletes a row.
        Delete = 0,
        /// Deletes a row if it has a given version.
        DeleteIfVersion = 1,
        /// Reads a row.
        Get = 2,
        /// Writes a row.
        Put = 3,
        /// Writes a row if none has its key.
        PutIfAbsent = 4,
        /// Writes a row if one has its key.
        PutIfPresent = 5,
        /// Writes a row if the one with its key has a given version.
        PutIfVersion = 6,
        /// Runs a query or a write, or fetches more of its result.
        Query = 7,
        /// Checks a query or a write.
        Prepare = 8,
        /// Puts and deletes rows of one shard key, all or none.
        WriteMultiple = 9,
        /// Deletes rows of one shard key.
        MultiDelete = 10,
        /// Tells a table's state and schema.
        GetTable = 11,
        /// Lists a table's indexes.
        GetIndexes = 12,
        /// Tells a table's use of throughput, in the cloud only.
        TableUsage = 13,
        /// Lists tables.
        ListTables = 14,
        /// Runs DDL on a table or an index.
        TableRequest = 15,
        /// Runs any DDL, SHOW or DESCRIBE.
        SystemRequest = 23,
        /// Tells whether a system request is done.
        SystemStatus = 24,
        /// Adds a replica, in the cloud only.
        AddReplica = 33,
        /// Drops a replica, in the cloud only.
        DropReplica = 34,
        /// Tells how far replicas lag, in the cloud only.
        ReplicaStats = 35,
    }

    /// Where a table is in its life.
    TableState {
        /// It is ready.
        Active = 0,
        /// It is being created.
        Creating = 1,
        /// It is gone.
        Dropped = 2,
        /// It is being dropped.
        Dropping = 3,
        /// It, or one of its indexes, is being changed.
        Updating = 4,
    }

    /// Whether a system request is done.
    SystemState {
        /// It is.
        Complete = 0,
        /// Ask again.
        Working = 1,
    }

    /// What a prepared statement does.
    QueryKind {
        /// SELECT.
        Select = 5,
        /// UPDATE.
        Update = 6,
        /// INSERT or UPSERT.
        Insert = 18,
        /// DELETE.
        Delete = 19,
    }

    /// Why a request failed.
    ErrorCode {
        /// It did not.
        None = 0,
        /// The opcode means nothing.
        UnknownOperation = 1,
        /// No table has that name.
        TableNotFound = 2,
        /// No index has that name.
        IndexNotFound = 3,
        /// The statement or the data breaks a rule.
        IllegalArgument = 4,
        /// The row is too large.
        RowTooLarge = 5,
        /// The key is too large.
        KeyTooLarge = 6,
        /// A write-multiple has too many operations.
        BatchTooLong = 7,
        /// The body is too large.
        RequestTooLarge = 8,
        /// A table of that name exists.
        TableExists = 9,
        /// An index of that name exists.
        IndexExists = 10,
        /// The credentials are missing or wrong.
        InvalidAuthorization = 11,
        /// The user may not do that.
        InsufficientPermission = 12,
        /// Something else of that name exists.
        ResourceExists = 13,
        /// Nothing has that name.
        ResourceNotFound = 14,
        /// The tenancy may have no more tables.
        TooManyTables = 15,
        /// The table may have no more indexes.
        TooManyIndexes = 16,
        /// The request breaks the protocol.
        BadMessage = 17,
        /// No table may have such limits.
        TableCapacityExceeded = 19,
        /// The tenancy's tables may not have such limits in all.
        TenancyCapacityExceeded = 20,
        /// This kind of server does not do that.
        NotSupported = 21,
        /// The table has changed since its entity tag was read.
        EtagMismatch = 22,
        /// The client should try a lower serial version.
        UnsupportedProtocol = 24,
        /// The table is not ready.
        TableNotReady = 26,
        /// The client should try a lower query version.
        UnsupportedQueryVersion = 27,
        /// The schema has changed since the statement was prepared.
        PrepareAgain = 28,
        /// The table's read units are used up for now.
        ReadLimitExceeded = 50,
        /// The table's write units are used up for now.
        WriteLimitExceeded = 51,
        /// Its storage is.
        SizeLimitExceeded = 52,
        /// There has been too much DDL of late.
        OperationLimitExceeded = 53,
        /// The request's time ran out.
        Timeout = 100,
        /// The server failed, perhaps for the moment.
        ServerError = 101,
        /// The server is not ready.
        Unavailable = 102,
        /// The server cannot check credentials yet.
        SecurityPending = 104,
        /// The client should log in again.
        RetryAuthentication = 105,
        /// The server failed for good.
        Unknown = 125,
        /// The server is in a state that it should never be in.
        IllegalState = 126,
    }
}

impl ErrorCode {
    /// Whether the cloud refused for now because too much was asked of it.
    pub fn is_throttling(self) -> bool {
        use ErrorCode::{OperationLimitExceeded, ReadLimitExceeded, WriteLimitExceeded};
        matches!(self, ReadLimitExceeded | WriteLimitExceeded | OperationLimitExceeded)
    }

    /// Whether the protocol invites the client to send the request again.
    pub fn is_retryable(self) -> bool {
        self.is_throttling()
            || self == ErrorCode::TableNotReady
            || (100..=124).contains(&self.number())
    }

    /// Whether the request may have been carried out all the same.
    pub fn leaves_outcome_open(self) -> bool {
        use ErrorCode::{RetryAuthentication, SecurityPending, Unavailable};
        self.number() >= 100 && !matches!(self, Unavailable | SecurityPending | RetryAuthentication)
    }

    /// The nearest kind of our own errors.
    pub fn kind(self) -> ErrorKind {
        use ErrorCode as Code;
        match self {
            Code::TableNotFound => ErrorKind::TableNotFound,
            Code::IndexNotFound => ErrorKind::IndexNotFound,
            Code::ResourceNotFound => ErrorKind::NotFound,
            Code::TableExists => ErrorKind::TableExists,
            Code::IndexExists => ErrorKind::IndexExists,
            Code::ResourceExists => ErrorKind::Exists,
            Code::RowTooLarge | Code::KeyTooLarge | Code::BatchTooLong | Code::RequestTooLarge => {
                ErrorKind::Limit
            }
            _ if self.is_retryable() => ErrorKind::Busy,
            _ => ErrorKind::Invalid,
        }
    }
}

impl From<ErrorKind> for ErrorCode {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::TableNotFound => ErrorCode::TableNotFound,
            ErrorKind::IndexNotFound => ErrorCode::IndexNotFound,
            ErrorKind::NotFound => ErrorCode::ResourceNotFound,
            ErrorKind::TableExists => ErrorCode::TableExists,
            ErrorKind::IndexExists => ErrorCode::IndexExists,
            ErrorKind::Exists => ErrorCode::ResourceExists,
            ErrorKind::NeedsCluster => ErrorCode::NotSupported,
            ErrorKind::CloudLimit(limit) => match limit {
                CloudLimit::RowSize => ErrorCode::RowTooLarge,
                CloudLimit::KeySize => ErrorCode::KeyTooLarge,
                CloudLimit::BatchLength => ErrorCode::BatchTooLong,
                CloudLimit::RequestSize => ErrorCode::RequestTooLarge,
                CloudLimit::Tables => ErrorCode::TooManyTables,
                CloudLimit::Indexes => ErrorCode::TooManyIndexes,
                CloudLimit::TableCapacity => ErrorCode::TableCapacityExceeded,
                CloudLimit::TenancyCapacity => ErrorCode::TenancyCapacityExceeded,
            },
            ErrorKind::Busy => ErrorCode::Unavailable,
            ErrorKind::Cancelled => ErrorCode::Timeout,
            ErrorKind::Io
            | ErrorKind::Unconfirmed
            | ErrorKind::Corrupt
            | ErrorKind::OutputClosed => ErrorCode::Unknown,
            _ => ErrorCode::IllegalArgument,
        }
    }
}
