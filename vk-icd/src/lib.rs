//! The Vermilion Vulkan driver.
