#pragma once

// In a comment, 1.5 is no double literal.
GR_DEFINE float factor = 0.25F;
