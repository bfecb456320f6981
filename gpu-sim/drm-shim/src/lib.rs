//! Presents the simulated GPU as a render node of the amdgpu kernel driver.
