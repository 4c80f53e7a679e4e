/* What -flto needs to promote indirect calls across units in a link without the plugin. */
#ifndef CSSPGO_PLUGIN_IPA_LINK_TIME_H
#define CSSPGO_PLUGIN_IPA_LINK_TIME_H

#include "plugin/common/core.h"

namespace csspgo {

/* Let other units' calls find NODE as a target. */
void set_profile_id(cgraph_node *node);

/* Hang on CALL, which still runs COUNT times, its likeliest target that is not among PROMOTED. */
void leave_targets_for_link_time(gcall *call, const core::frame_share &share, uint32_t probe,
                                 const std::vector<const char *> &promoted, gcov_type count);

} // namespace csspgo

#endif
