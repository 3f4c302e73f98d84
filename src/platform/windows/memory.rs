use std::ptr::null_mut;

use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_JOB_MEMORY, JOB_OBJECT_LIMIT_PROCESS_MEMORY,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION as JobLimits, JobObjectExtendedLimitInformation,
    QueryInformationJobObject,
};

/// The limits of this process's job object, which is how containers and schedulers set them.
pub fn limits_bytes() -> impl IntoIterator<Item = Option<u64>> {
    let (mut job, kind) = (JobLimits::default(), JobObjectExtendedLimitInformation);
    let (place, bytes) = ((&raw mut job).cast(), size_of::<JobLimits>() as u32);
    // SAFETY: the place has the type and the size that this kind needs. A null handle means our
    // own job. Outside any job the call fails, and leaves every flag clear.
    unsafe { QueryInformationJobObject(null_mut(), kind, place, bytes, null_mut()) };
    [
        (JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit),
        (JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit),
    ]
    .map(|(flag, bytes)| (job.BasicLimitInformation.LimitFlags & flag != 0).then_some(bytes as u64))
}
